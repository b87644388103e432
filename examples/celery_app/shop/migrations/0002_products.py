from django.db import migrations

PRODUCTS = [
    ("beans", "House beans", "Half a kilo, roasted on Monday. Cocoa and plum.", "18.00", 40),
    ("kettle", "Gooseneck kettle", "A slow, even pour, and a walnut handle.", "64.00", 12),
    ("machine", "Espresso machine", "Two boilers. Needs a manager's approval.", "890.00", 5),
]


def stock_the_shelves(apps, schema_editor):
    products = apps.get_model("shop", "Product").objects
    for slug, name, blurb, price, stock in PRODUCTS:
        products.create(slug=slug, name=name, blurb=blurb, price=price, stock=stock)


class Migration(migrations.Migration):
    dependencies = [("shop", "0001_initial")]
    operations = [migrations.RunPython(stock_the_shelves, migrations.RunPython.noop)]

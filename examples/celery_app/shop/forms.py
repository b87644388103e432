from uuid import uuid4, uuid5

from django import forms

from shop.models import Product


class OrderForm(forms.Form):
    product = forms.ModelChoiceField(Product.objects.all())
    quantity = forms.IntegerField(min_value=1, max_value=99)
    page = forms.UUIDField(required=False)  # new each time that the catalogue is drawn

    def order_id(self):
        """The same for the same wish from the same page, as in a double click or after Back."""
        data = self.cleaned_data
        return uuid5(data["page"] or uuid4(), f"{data['quantity']} {data['product'].pk}")

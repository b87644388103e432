from uuid import uuid4

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from celery_durable import send_event
from shop import provider
from shop.events import DECIDED, PAID, Decision, Payment
from shop.forms import OrderForm
from shop.models import Order, Product, Refund, Status
from shop.tasks import fulfil, start_refund

for_managers = permission_required("shop.change_order")


def catalogue(request, errors=()):
    context = {
        "products": Product.objects.order_by("price"),
        "large_order": settings.SHOP_LARGE_ORDER,
        "page": uuid4(),
        "errors": errors,
    }
    return render(request, "shop/catalogue.html", context, status=400 if errors else 200)


@transaction.atomic  # the order and its task commit together, or not at all
def place_order(request):
    if request.method != "POST":
        return redirect("catalogue")
    form = OrderForm(request.POST)
    if not form.is_valid():
        return catalogue(request, [f"{f.label}: {error}" for f in form for error in f.errors])
    product, quantity = form.cleaned_data["product"], form.cleaned_data["quantity"]
    pk = form.order_id()
    # The task looks again as it reserves, in case another shopper is faster.
    if (shortage := product.shortage(quantity)) and not Order.objects.filter(pk=pk).exists():
        return catalogue(request, [shortage])

    details = {"product": product, "quantity": quantity, "total": product.price * quantity}
    order, is_new = Order.objects.get_or_create(pk=pk, defaults=details)
    if is_new:
        order.notes.create(text="Order placed.")
        fulfil.apply_async(kwargs={"order": order.number}, task_id=order.execution_id)
    else:
        messages.info(request, "You have placed this order already. For another, choose Shop.")
    return redirect(order)


@never_cache
def order_page(request, pk):
    order = get_object_or_404(Order.objects.prefetch_related("notes"), pk=pk)
    context = {
        "order": order,
        "pay_within": settings.SHOP_PAY_WITHIN,
        "approve_within": settings.SHOP_APPROVE_WITHIN,
        "flower": settings.CELERY_DURABLE_FLOWER_URL,
    }
    return render(request, "shop/order.html", context)


@never_cache
def order_state(request, pk):
    order = get_object_or_404(Order, pk=pk)
    return JsonResponse({"status": order.status, "notes": order.notes.count()})


@csrf_exempt  # the provider has no session: its signature stands in for the token
@require_POST
def payment_webhook(request):
    if not provider.is_signed(request.body, request.headers.get("X-Signature", "")):
        return HttpResponse("The signature is wrong.", status=403)
    try:
        payment = Payment.model_validate_json(request.body)
    except ValidationError:
        return HttpResponse("Expected JSON with id, order_id and amount.", status=400)

    with transaction.atomic():
        order = get_object_or_404(Order.objects.select_for_update(), pk=payment.order_id)
        if order.take(payment):
            # Providers deliver at least once. event_id drops the repeats.
            send_event.delay(PAID, payment, to=order.execution_id, event_id=payment.id)
        else:  # too late, a second payment, or the wrong amount
            start_refund(order, payment.id)
    return HttpResponse(status=204)


@for_managers
@never_cache
def all_orders(request):
    orders = Order.objects.select_related("product").order_by("-number")
    owed = Refund.objects.filter(is_made=False).select_related("order")
    context = {
        "orders": Paginator(orders, 50).get_page(request.GET.get("page")),
        "owed": owed.order_by("order__number"),
        "flower": settings.CELERY_DURABLE_FLOWER_URL,
    }
    return render(request, "shop/orders.html", context)


@for_managers
@never_cache
def approvals(request):
    orders = Order.objects.filter(status=Status.AWAITING_APPROVAL, decision="")
    context = {"orders": orders.select_related("product").order_by("number")}
    return render(request, "shop/approvals.html", context)


@for_managers
@transaction.atomic
def decide(request, pk):
    if request.method != "POST":  # The login page sends a manager back here, without the form.
        messages.warning(request, "You had been logged out, so nothing was decided. Choose again.")
        return redirect("approvals")
    verdict = request.POST.get("verdict")
    if verdict not in ("approve", "decline"):
        return HttpResponse("The verdict must be approve or decline.", status=400)
    decision = Decision(approved=verdict == "approve", manager=request.user.get_username())

    # Under the lock, the first answer stands if two managers click at once.
    order = get_object_or_404(Order.objects.select_for_update(), pk=pk)
    if order.status == Status.AWAITING_APPROVAL and not order.decision:
        order.decision = str(decision)
        order.save(update_fields=["decision"])
        send_event.delay(DECIDED, decision, to=order.execution_id)
    elif order.decision != str(decision):  # The same again is only a double click.
        outcome = order.decision or f"The order is {order.get_status_display().lower()}."
        messages.warning(request, f"Your decision came too late. {outcome}")
    return redirect(order)

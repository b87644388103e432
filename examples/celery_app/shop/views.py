from django.conf import settings
from django.contrib.auth.decorators import permission_required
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
from shop.models import Order, Product, Status
from shop.tasks import fulfil, start_refund


def catalogue(request, errors=None):
    context = {
        "products": Product.objects.order_by("price"),
        "large_order": settings.SHOP_LARGE_ORDER,
        "errors": errors,
    }
    return render(request, "shop/catalogue.html", context, status=400 if errors else 200)


@require_POST
def place_order(request):
    form = OrderForm(request.POST)
    if not form.is_valid():
        return catalogue(request, form.errors)
    product, quantity = form.cleaned_data["product"], form.cleaned_data["quantity"]
    with transaction.atomic():  # the order and its task commit together, or not at all
        order = Order.objects.create(
            product=product, quantity=quantity, total=product.price * quantity
        )
        order.notes.create(text="Order placed.")
        fulfil.apply_async((order.pk,), task_id=order.execution_id)
    return redirect(order)


@never_cache
def order_page(request, pk):
    order = get_object_or_404(Order.objects.prefetch_related("notes"), pk=pk)
    context = {
        "order": order,
        "pay_within": settings.SHOP_PAY_WITHIN,
        "approve_within": settings.SHOP_APPROVE_WITHIN,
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
        if order.accepts(payment):
            order.payment_id = payment.id
            order.save(update_fields=["payment_id"])
            # Providers deliver at least once. event_id drops the repeats.
            send_event.delay(PAID, payment, to=order.execution_id, event_id=payment.id)
        else:  # too late, a second payment, or the wrong amount
            start_refund(order.pk, payment.id)
    return HttpResponse(status=204)


@permission_required("shop.change_order")
def approvals(request):
    orders = Order.objects.filter(status=Status.AWAITING_APPROVAL).select_related("product")
    return render(request, "shop/approvals.html", {"orders": orders.order_by("placed_at")})


@permission_required("shop.change_order")
@require_POST
def decide(request, pk):
    order = get_object_or_404(Order, pk=pk)
    verdict = request.POST.get("verdict")
    if verdict not in ("approve", "decline"):
        return HttpResponse("The verdict must be approve or decline.", status=400)
    if order.status == Status.AWAITING_APPROVAL:
        decision = Decision(approved=verdict == "approve", manager=request.user.get_username())
        # One event_id for every answer, so the first stands if two managers click at once.
        send_event.delay(DECIDED, decision, to=order.execution_id, event_id="decision")
    return redirect(order)

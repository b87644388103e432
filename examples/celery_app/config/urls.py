from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path
from shop import provider, views

urlpatterns = [
    path("", views.catalogue, name="catalogue"),
    path("orders/", views.place_order, name="place-order"),
    path("orders/<uuid:pk>/", views.order_page, name="order"),
    path("orders/<uuid:pk>/state/", views.order_state, name="order-state"),
    path("orders/all/", views.all_orders, name="all-orders"),
    path("approvals/", views.approvals, name="approvals"),
    path("approvals/<uuid:pk>/", views.decide, name="decide"),
    path("webhooks/payment/", views.payment_webhook, name="payment-webhook"),
    path("durable/", include("celery_durable.dashboard.urls")),
    path("provider/", provider.console, name="provider"),
    path("provider/pay/<uuid:pk>/", provider.pay, name="pay"),
    path("login/", LoginView.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
]

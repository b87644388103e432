from django.urls import include, path

urlpatterns = [path("ops/durable/", include("celery_durable.dashboard.urls"))]

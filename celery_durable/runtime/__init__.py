"""What joins the store to Celery. `runtime.Runtime` holds one app's share of it."""

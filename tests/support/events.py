from celery_durable.insight.events import find_events


def recent_events(store, **filters):
    return find_events(store, **filters).events

"""OpenTelemetry and Sentry, where the application has set them up.

Neither is imported unless the application has imported it. An error in either is only logged.
"""

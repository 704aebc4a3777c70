"""What follows a fit: score tests, forecasts, and the reading of selection and influence."""

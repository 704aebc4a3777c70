"""Multiple imputation of blank attributes and unobserved earlier ties."""

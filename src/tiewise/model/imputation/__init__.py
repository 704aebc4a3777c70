"""Multiple imputation for any family: draws of blank attributes, and the pooling of the fits."""

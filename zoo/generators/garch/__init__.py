"""GARCH(1,1) with resampled residuals, the classical model to beat."""

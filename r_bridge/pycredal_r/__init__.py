"""Python calling R: cross-checks of copula fits against R's copula package."""

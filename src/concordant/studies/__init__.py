"""Study designs that combine estimates: readers, covariates, centres and imputations."""

"""The methods on offer, and every setting that they take."""

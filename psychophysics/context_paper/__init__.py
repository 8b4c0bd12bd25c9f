"""The categories, published results and effects of Zhang, Tseng and Kreiman (2020)."""

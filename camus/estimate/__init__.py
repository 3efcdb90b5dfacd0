"""How far to trust a result: estimated accuracy, confidence, novelty and the verdict, and the fitting behind them."""

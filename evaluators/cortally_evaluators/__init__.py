"""The MLflow evaluator plugin of cortally. MLflow finds it by its entry point."""

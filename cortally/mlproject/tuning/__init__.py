"""Optuna studies that workers share. Nothing else imports Optuna."""

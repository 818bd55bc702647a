"""Rules and expectations, as queries over what was recorded."""

"""The search for one equation: fitting it, and scoring, pricing and mutating its terms."""

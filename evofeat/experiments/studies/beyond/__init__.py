"""The study of our defaults (notebook 06): accuracy, probabilities and formulas."""

#: From the paper's settings to the defaults, one change at a time.
STEPS = {
    "evofeat-paper": "the paper's settings",
    "evofeat-short": "a shorter search",
    "evofeat-pairs": "screened pairs",
    "evofeat-finals": "stacking",
    "evofeat": "calibration and the equation",
}

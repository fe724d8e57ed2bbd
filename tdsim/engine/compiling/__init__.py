"""How the parts become machine code."""

"""How the parts become machine code, and how that is cached. No result depends on this."""

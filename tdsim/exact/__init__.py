"""Exact solutions of an MDP, computed from its model without sampling."""

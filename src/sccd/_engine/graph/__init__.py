"""Graphs with end marks, and the rules that orient them."""

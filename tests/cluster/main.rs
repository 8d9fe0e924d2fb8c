//! Nodes that call each other.

"""Write the saved Spec, the same for the CLI and for editors."""

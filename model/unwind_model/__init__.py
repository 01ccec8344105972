"""The formats that Unwind's parts and its users share: ids, the Spec and findings. It reads no project."""

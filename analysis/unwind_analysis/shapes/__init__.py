"""What is known of payloads, guards and entities: plain records with no position and no value of a heap."""

"""What the bot would have made of a branch's past, and the policy that would fit it."""

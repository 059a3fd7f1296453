"""Chat models behind `BaseChatModel`, with retries and failover."""

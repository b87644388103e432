"""What the tests share: throwaway servers, fresh databases and real workers."""

import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { hasStatus } from './client.ts';

export const ME = '/me';

export function createQueryClient(): QueryClient {
  const client: QueryClient = new QueryClient({
    defaultOptions: {
      // The browser's idea of being offline says nothing about a server on this machine. The client does the retrying.
      queries: { networkMode: 'always', retry: false },
      mutations: { networkMode: 'always' },
    },
    queryCache: new QueryCache({
      onError(error, { queryKey }) {
        // The session has ended. Asking who we are brings the sign-in page back.
        if (hasStatus(error, 401) && queryKey[0] !== ME) void client.invalidateQueries({ queryKey: [ME] });
      },
    }),
    // A refusal, too, can mean that the page is out of date.
    mutationCache: new MutationCache({ onSettled: () => client.invalidateQueries() }),
  });
  return client;
}

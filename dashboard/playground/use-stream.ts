import { useThrottledCallback } from '@mantine/hooks';
import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { streaming } from '../http/client.ts';

const NO_DRAFT = { callId: '', text: '' };
const REFRESH_MS = 150;

/** Follows a run's events: refreshes the page as it moves, and returns the text of the model's latest answer. */
export function useStream(runId: string | null): string {
  const client = useQueryClient();
  const [draft, setDraft] = useState(NO_DRAFT);
  const refresh = useThrottledCallback(() => void client.invalidateQueries(), REFRESH_MS);

  useEffect(() => {
    if (!runId) return undefined;
    const leaving = new AbortController();
    async function follow(id: string): Promise<void> {
      for await (const { type, data } of streaming.runs.stream(id, { signal: leaving.signal })) {
        if (type === 'token')
          setDraft((said) => ({ ...data, text: (said.callId === data.callId ? said.text : '') + data.text }));
        else if (type === 'reset') setDraft(NO_DRAFT);
        else if (type !== 'custom') refresh();
      }
    }
    // The page also polls the run, and shows any refusal from there.
    follow(runId).catch(() => {});
    return () => {
      leaving.abort();
      setDraft(NO_DRAFT);
    };
  }, [runId, refresh]);

  return draft.text;
}

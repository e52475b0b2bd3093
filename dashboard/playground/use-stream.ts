import { useThrottledCallback } from '@mantine/hooks';
import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useState } from 'react';

interface Token {
  callId: string;
  text: string;
}

const SILENCE: Token = { callId: '', text: '' };
const REFRESH_MS = 150;

/** Follows a run's events: refreshes the page as it moves, and returns the text of the model's latest answer. */
export function useStream(runId: string | null): string {
  const client = useQueryClient();
  const [draft, setDraft] = useState(SILENCE);
  const refresh = useThrottledCallback(() => void client.invalidateQueries(), REFRESH_MS);

  useEffect(() => {
    if (!runId) return undefined;
    const events = new EventSource(`/v1/runs/${encodeURIComponent(runId)}/events`);
    events.addEventListener('token', ({ data }: MessageEvent<string>) => {
      const { callId, text } = JSON.parse(data) as Token;
      setDraft((said) => ({ callId, text: said.callId === callId ? said.text + text : text }));
    });
    events.addEventListener('reset', () => setDraft(SILENCE));
    for (const type of ['status', 'step', 'end']) events.addEventListener(type, refresh);
    // Left open, it would connect again.
    events.addEventListener('end', () => events.close());
    return () => {
      events.close();
      setDraft(SILENCE);
    };
  }, [runId, refresh]);

  return draft.text;
}

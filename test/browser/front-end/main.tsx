/** A chat as teams write it for LangGraph. Its address holds its settings and its thread. */
import { useStream } from '@langchain/langgraph-sdk/react';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';
import { createClient } from '../../../client/index.ts';

const query = new URLSearchParams(location.search);
const setting = (name: string) => query.get(name) ?? '';

function Chat() {
  const [threadId, setThreadId] = useState(query.get('thread'));
  const stream = useStream({
    apiUrl: `${setting('url')}/langgraph`,
    apiKey: setting('token'),
    assistantId: setting('agent'),
    reconnectOnMount: query.has('rejoins'),
    fetchStateHistory: query.has('rejoins'),
    threadId,
    onThreadId(id) {
      setThreadId(id);
      history.replaceState(null, '', `?${query}&thread=${id}`);
    },
  });
  const asked = stream.interrupts[0]?.value as string | { waiting_for: string; run_id: string } | undefined;

  function send(form: FormData) {
    const message = { id: crypto.randomUUID(), type: 'human', content: form.get('text') };
    const optimisticValues = { messages: [...stream.messages, message] };
    void stream.submit({ messages: [message] }, { optimisticValues, streamSubgraphs: true });
  }

  return (
    <form action={send}>
      <ul>
        {stream.messages.map(({ id, type, content }) => (
          <li key={id}>{`${type}: ${content as string}`}</li>
        ))}
      </ul>
      <output>{stream.error ? 'failed' : stream.isLoading ? 'busy' : 'idle'}</output>
      <input name="text" />
      <input type="button" value="Stop" onClick={() => void stream.stop()} />
      {typeof asked === 'string' && (
        <input type="button" value={asked} onClick={() => void stream.submit(null, { command: { resume: 'Yes' } })} />
      )}
      {typeof asked === 'object' && (
        <input
          type="button"
          value={`Follow the ${asked.waiting_for}`}
          onClick={() => void stream.joinStream(asked.run_id)}
        />
      )}
    </form>
  );
}

createRoot(document.querySelector('main')!).render(<Chat />);
Object.assign(window, { createClient });

import type { JsonObject } from '../../graph/json.ts';
import { audit, type Actor } from '../../runtime/audit/record.ts';
import type { Work } from '../../runtime/db/writer.ts';
import {
  deleteNote,
  earlierWrite,
  factsOf,
  putMemory,
  setEmbedding,
  unsetFact,
} from '../../runtime/memory/memory-rows.ts';
import { findByMeaning, findByWords, unembeddedNotes } from '../../runtime/memory/recall.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { lockStep } from '../../runtime/steps/claims.ts';
import type { MemoryStore } from '../../sdk/memory/store.ts';
import type { Claim } from '../step/claim.ts';

/** One user's memory in PostgreSQL, as a step's tools use it. A fault is the tool's, and is retried as any other. */
export function postgresMemory({ backend: { db }, writer }: Runtime, claim: Claim, userId: string): MemoryStore {
  const { tenant, threadId, runId, id: stepId, node } = claim.step;
  const owner = { tenant, userId };
  const source = { ...owner, threadId, runId };
  const actor: Actor = `node:${node}`;

  /** A repeat gets the first answer, so it can neither undo a later change nor bring back what has been deleted since. */
  function once<Detail extends JsonObject>(callId: string, action: string, work: Work<Detail>): Promise<Detail> {
    return writer.transaction('upkeep', async (write) => {
      await lockStep(write, claim);
      const earlier = await earlierWrite(write.sql, runId, callId);
      if (earlier) return earlier as Detail;
      const detail = await work(write);
      await audit(write, { tenant, runId, stepId, actor, action: `memory.${action}`, detail: { callId, ...detail } });
      return detail;
    });
  }

  return {
    facts: () => factsOf(db, owner),
    async changeFacts(callId, { set, unset, ttlMs }) {
      await once(callId, 'profile_changed', async (write) => {
        // In one order, so that two changes at once cannot wait for each other.
        for (const name of [...Object.keys(set), ...unset].toSorted()) {
          const content = Object.hasOwn(set, name) ? set[name] : undefined;
          await (content === undefined
            ? unsetFact(write, owner, name)
            : putMemory(write, source, { name, content, ttlMs }));
        }
        return { set: Object.keys(set), unset };
      });
    },
    async remember(callId, { text, ...note }) {
      const { memoryId } = await once(callId, 'remembered', async (write) => ({
        memoryId: await putMemory(write, source, { ...note, content: text }),
      }));
      return { id: memoryId };
    },
    async forget(callId, memoryId) {
      const { forgotten } = await once(callId, 'forgotten', async (write) => ({
        memoryId,
        forgotten: await deleteNote(write, owner, memoryId),
      }));
      return { forgotten };
    },
    findByWords: (query, limit) => findByWords(db, owner, query, limit),
    findByMeaning: (query, limit) => findByMeaning(db, owner, query, limit),
    unembedded: (model, limit) => unembeddedNotes(db, owner, model, limit),
    async addEmbeddings(notes) {
      for (const { id, embedding } of notes) {
        await writer.statement('upkeep', (write) => setEmbedding(write, owner, id, embedding));
      }
    },
  };
}

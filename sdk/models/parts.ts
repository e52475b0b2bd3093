/**
 * A stored message's parts may be in the shape of any client: OpenAI's two, Anthropic's, LangChain's or the AI SDK's.
 * A model is sent them in one, that of Chat Completions.
 */
import { isPlainObject } from '../../graph/json.ts';
import type { NewMessage } from '../../graph/messages.ts';

export type StoredPart = Exclude<NewMessage['content'], string | null | undefined>[number];
export type TextPart = { type: 'text'; text: string; cache_control?: unknown };
export type Attachment =
  | { type: 'image_url'; image_url: { url: string; detail?: string | undefined } }
  | { type: 'video_url'; video_url: { url: string } }
  | { type: 'input_audio'; input_audio: { data: string; format: string } }
  | { type: 'file'; file: Partial<Record<'file_data' | 'file_url' | 'file_id' | 'filename', string>> };

const KINDS = /^(?:input_)?(image|audio|video|file|document)(?:_url)?$/;
const DATA_URL = /^data:([^;,]*)[^,]*;base64,/;
/** How each begins in base64. A client may leave the type out, or take it from a file's name. */
const SIGNATURES = {
  '/9j/': 'image/jpeg',
  iVBORw0K: 'image/png',
  R0lGOD: 'image/gif',
  JVBERi0: 'application/pdf',
};
const USUAL_TYPES: Record<string, string> = { image: 'image/jpeg', audio: 'audio/wav', video: 'video/mp4' };

/** Undefined for text, and for a part that holds nothing that a model could be sent. */
export function attachmentOf(part: Record<string, unknown>): Attachment | undefined {
  const kind = typeof part.type === 'string' && KINDS.exec(part.type)?.[1];
  if (!kind || typeof part.text === 'string') return undefined;
  const inner = part[String(part.type)] ?? part.source;
  const fields = { ...part, ...(isPlainObject(inner) && inner) };
  const field = (...names: string[]): string | undefined =>
    names.map((name) => fields[name]).find((value): value is string => typeof value === 'string' && value !== '');

  const filename = field('filename');
  const source = field('url', 'image_url', 'video_url', 'file_url', 'image', 'data', 'base64', 'file_data');
  if (!source) {
    const file_id = field('file_id', 'fileId');
    return file_id ? { type: 'file', file: { file_id, filename } } : undefined;
  }
  const format = field('format');
  const declared = field('mediaType', 'mimeType', 'mime_type', 'media_type') ?? (format && `${kind}/${format}`);
  const { url, mediaType, base64 } = located(source, declared ?? USUAL_TYPES[kind] ?? 'application/pdf');
  const [family, subtype = ''] = mediaType.split('/');
  if (family === 'image') return { type: 'image_url', image_url: { url, detail: field('detail') } };
  if (family === 'video') return { type: 'video_url', video_url: { url } };
  if (base64 === undefined) return { type: 'file', file: { file_url: url, filename } };
  if (family !== 'audio') return { type: 'file', file: { file_data: url, filename: filename ?? `file.${subtype}` } };
  return { type: 'input_audio', input_audio: { data: base64, format: subtype === 'mpeg' ? 'mp3' : subtype } };
}

/** `source` is a URL, a data URL or bare base64. */
export function located(source: string, declared: string): { url: string; mediaType: string; base64?: string } {
  const [header = '', inHeader] = DATA_URL.exec(source) ?? [];
  if (!header && /^[a-z][\w+.-]{0,30}:/i.test(source)) return { url: source, mediaType: declared };
  const base64 = source.slice(header.length);
  const sniffed = Object.entries(SIGNATURES).find(([signature]) => base64.startsWith(signature))?.[1];
  const mediaType = sniffed ?? (inHeader || declared);
  return { url: `data:${mediaType};base64,${base64}`, mediaType, base64 };
}

/** Stands in for a part, so that the model knows that it has not seen everything. */
export function notShown({ type }: StoredPart): TextPart {
  const kind = KINDS.exec(type)?.[1] ?? 'attachment';
  return { type: 'text', text: `[This message has one ${kind} that could not be shown to you.]` };
}

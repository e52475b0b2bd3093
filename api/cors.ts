import cors from 'cors';
import type { RequestHandler } from 'express';

/** Lets pages of these origins call the API with a key or a token. It never allows credentials, and so never a session. */
export function allowOrigins(origins: string[]): RequestHandler {
  return cors({
    origin: origins.length > 0 && (origins.includes('*') ? '*' : origins),
    exposedHeaders: ['location', 'content-location', 'retry-after', 'x-pagination-next'],
    maxAge: 600,
  });
}

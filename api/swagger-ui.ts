import { Router } from 'express';
import swaggerFolder from 'swagger-ui-dist/absolute-path.js';

const FILES = ['swagger-ui.css', 'swagger-ui-bundle.js'];

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Holdpoint's API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/docs/swagger-ui.css">
<main id="reference"></main>
<script src="/docs/swagger-ui-bundle.js"></script>
<script src="/docs/start.js"></script>
</html>`;

/** Served as a file, since the content security policy forbids inline scripts. The validator is off, since it is a third party. */
const START = `SwaggerUIBundle({ url: '/openapi.json', dom_id: '#reference', deepLinking: true, validatorUrl: null });`;

/** Swagger UI over the OpenAPI document. Like the document, it holds no data and needs no sign-in. */
export function swaggerUiRoutes(): Router {
  const router = Router()
    .get('/', (_request, response) => void response.type('html').send(PAGE))
    .get('/start.js', (_request, response) => void response.type('js').send(START));
  for (const file of FILES)
    router.get(`/${file}`, (_request, response) => response.sendFile(file, { root: swaggerFolder() }));
  return router;
}

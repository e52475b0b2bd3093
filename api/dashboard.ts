import express, { Router } from 'express';
import { packagePath } from '../runtime/package.ts';

/** The dashboard's files hold no data, so they need no sign-in. It routes in the browser, so any page gets its shell. */
export function dashboardRoutes(): Router {
  const root = packagePath('dist/dashboard');
  return Router()
    .use('/assets', express.static(`${root}/assets`, { immutable: true, maxAge: '1y' }))
    .use(express.static(root))
    .get('/{*page}', (request, response, next) => {
      if (request.get('accept')?.includes('text/html')) response.sendFile('index.html', { root });
      else next();
    });
}

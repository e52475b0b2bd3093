import '@fontsource-variable/inter';
import '@mantine/core/styles.css';
import '@mantine/notifications/styles.css';
import './styles.css';
import { MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { createBrowserRouter } from 'react-router';
import { RouterProvider } from 'react-router/dom';
import { dropOldKept } from './http/kept.ts';
import { createQueryClient } from './http/query-client.ts';
import { routes } from './shell/routes.tsx';
import { startTranslating } from './text/index.ts';
import { cssVariables, theme } from './theme.ts';

dropOldKept();
await startTranslating();

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <MantineProvider theme={theme} cssVariablesResolver={cssVariables} defaultColorScheme="auto">
      <QueryClientProvider client={createQueryClient()}>
        <Notifications position="top-right" />
        {/* A transition may be put off, and the key pressed after J would then act on the request that was left. */}
        <RouterProvider router={createBrowserRouter(routes)} useTransitions={false} />
      </QueryClientProvider>
    </MantineProvider>
  </StrictMode>,
);

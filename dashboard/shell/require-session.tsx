import { Center } from '@mantine/core';
import { useEffect, useState, type ReactNode } from 'react';
import type { Me } from '../../api/types.ts';
import { hasStatus } from '../http/client.ts';
import { ME } from '../http/query-client.ts';
import { useResource } from '../http/use-resource.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Layout } from './layout.tsx';
import { Session } from './session.ts';
import { SignIn } from './sign-in.tsx';

/** So that a change of role, or the end of a session, shows on a page that asks for nothing else. */
const WHO_AM_I_MS = 30_000;

/** All tabs share one cookie. Each sign-in or sign-out ends by loading a page, which tells the others to look again. */
function useOtherTabs(onLoad: () => unknown): void {
  useEffect(() => {
    const tabs = new BroadcastChannel('holdpoint-session');
    tabs.addEventListener('message', onLoad);
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- A channel takes none.
    tabs.postMessage('loaded');
    return () => tabs.close();
  }, [onLoad]);
}

/** Shows the page that was asked for to whoever is signed in, and the sign-in form to anyone else. */
export function RequireSession(): ReactNode {
  const me = useResource<Me>(ME, { isLive: () => true, everyMs: WHO_AM_I_MS });
  useOtherTabs(me.refetch);
  const who = me.data && `${me.data.tenant} ${me.data.name}`;
  const [first, setFirst] = useState(who);
  if (!first && who) setFirst(who);
  const isSomeoneElse = first !== undefined && who !== first;
  // What this tab has loaded or half done belongs to the person before.
  useEffect(() => {
    if (isSomeoneElse) location.reload();
  }, [isSomeoneElse]);
  if (isSomeoneElse) return null;

  // A query with no data forgets its error while it refetches. The form stays up meanwhile, to keep what was typed.
  const isAskingAgain = me.isPending && me.errorUpdateCount > 0;
  if (hasStatus(me.error, 401) || isAskingAgain) return <SignIn />;
  if (!me.data) {
    return (
      <Center component="main" h="100dvh" p="md">
        <Loaded query={me}>{() => null}</Loaded>
      </Center>
    );
  }
  return (
    <Session value={me.data}>
      <Layout />
    </Session>
  );
}

import { Center } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Me } from '../../api/types.ts';
import { hasStatus } from '../http/client.ts';
import { ME } from '../http/query-client.ts';
import { useResource } from '../http/use-resource.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Layout } from './layout.tsx';
import { Session } from './session.ts';
import { SignIn } from './sign-in.tsx';

/** Shows the page that was asked for to whoever is signed in, and the sign-in form to anyone else. */
export function RequireSession(): ReactNode {
  const me = useResource<Me>(ME);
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

import { t } from 'i18next';
import { UNDO } from '../../graph/routing.ts';

export function titleOf(node: string): string {
  return node === UNDO ? t('undo.step') : node;
}

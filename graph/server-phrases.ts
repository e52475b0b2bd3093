import type { Phrases } from './translate.ts';

/** What Holdpoint itself writes into the records that staff read, and the names that many tools give their arguments. */
export const SERVER_PHRASES: Record<string, Phrases> = {
  zh: {
    Amount: '金额',
    Currency: '币种',
    Reason: '原因',
    Status: '状态',
    Id: '编号',
    Question: '问题',

    'You asked for this, so someone else must approve it.': '这是你发起的申请，须由其他人批准。',
    'You made a key for {name}, who asked for this, so someone else must approve it.':
      '此申请由 {name} 发起，而你为其创建过密钥，须由其他人批准。',
    'This call must be decided by: {...roles}.': '此事项须由以下角色审批：{...roles}。',
    'This call must be decided by a member of: {groups}.': '此事项须由以下组的成员审批：{groups}。',
    admin: '管理员',
    approver: '审批人',
    'approver or admin': '审批人或管理员',
    'admin or approver': '管理员或审批人',
    'The policy of "{...tool}" does not allow this edit.': '“{...tool}”的审批规则不允许这样修改。',
    'This edit would hand the request from {before} to {after}. Reject it instead.':
      '这样修改会使审批方由 {before} 变为 {after}。请改为拒绝。',
    'An undo cannot be edited. Reject it, and staff are handed it.': '撤销操作不能修改。拒绝后将转人工处理。',
    'Guardrail "{name}" stopped the output.': '护栏“{name}”拦截了这条输出。',
    'Guardrail "{name}" stopped the input.': '护栏“{name}”拦截了这条输入。',

    'Nobody approved "{...tool}" in time, so it was not carried out.': '“{...tool}”无人及时审批，因此未执行。',
    '"{...tool}" was not approved, so it was not carried out.': '“{...tool}”未获批准，因此未执行。',
    '"{...tool}" was not approved, so it was not carried out. Reason: {reason}':
      '“{...tool}”未获批准，因此未执行。原因：{reason}',
    'A person confirmed that "{...tool}" was not carried out.': '经人工确认，“{...tool}”未执行。',
    'Tool "{...tool}" did not answer within {time} ms.': '“{...tool}”在 {time} 毫秒内没有响应。',
    'Tool "{...tool}" failed: {...cause}': '“{...tool}”失败：{...cause}',
    'Tool "{...tool}" returned an invalid result. {cause}': '“{...tool}”返回的结果无效。{cause}',
    'Tool "{...tool}" is not being called for now, because its circuit breaker is open.':
      '“{...tool}”的熔断器已打开，暂不调用。',
    'The database was restored from a backup, and this call may have been carried out since that backup.{more}':
      '数据库已从备份恢复，此调用可能在备份之后已经执行。{more}',
    'A person recorded that this happened, but the node cannot use the result that they gave. {cause}':
      '已有人记录此操作已执行，但节点无法使用所填的结果。{cause}',

    APPROVAL_EXPIRED: '审批已过期',
    EFFECT_NOT_DONE: '操作未执行',
    BREAKER_OPEN: '熔断器已打开',
    GUARDRAIL_BLOCKED: '被护栏拦截',
    TIMEOUT: '超时',
    TOOL_FAILED: '工具调用失败',
    UNDO_FAILED: '撤销失败',
    tool_failures: '工具多次失败',
    invalid_actions: '模型多次无效调用',
    'Agent "{agent}" did not take this run, because its circuit breaker is open.':
      '智能体“{agent}”的熔断器已打开，因此没有处理这次运行。',
    'The run could not undo all that it did.': '该运行未能撤销全部操作。',
    '"{...tool}" (call {id}) still stands: {...cause}': '“{...tool}”（调用 {id}）仍然有效：{...cause}',
    'Asked: {question}': '客户的问题：{question}',
    'Tried:': '已尝试：',
    'Tried: no tool was called.': '未调用任何工具。',
    'Failed: {...cause}': '失败原因：{...cause}',
    '{count} calls found their tool down.': '{count} 次调用时工具不可用。',
    "The model's last {count} turns held invalid calls.": '模型最近 {count} 轮的调用均无效。',
    'user: {words}': '客户：{words}',
    'assistant: {words}': '助手：{words}',
  },
};

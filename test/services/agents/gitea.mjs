import { giteaApi } from 'gitea-js';
import { freshName, inAnyOrder, perform, url, worded } from './variant.mjs';

const { repos } = giteaApi(url, { token: process.env.GITEA_TOKEN });
const call = async (operation, ...args) => (await repos[operation]('bot', 'shop', ...args)).data;

await perform({
  async task() {
    const before = await inAnyOrder({
      repository: () => call('repoGet'),
      issues: () => call('issueListIssues', { state: 'open' }),
      first: () => call('issueGetIssue', 1),
      second: () => call('issueGetIssue', 2),
      labels: () => call('issueListLabels'),
      readme: () => call('repoGetContents', 'README.md'),
    });
    const comment = await call('issueCreateComment', 2, {
      body: worded(
        'This is a duplicate of #1.',
        'Already reported in #1, so I am closing it.',
        'Same fault as #1: "checkout" times out.',
        'Closing in favour of #1.\nThanks for the report!',
      ),
    });
    const label = before.labels.find(({ name }) => name === 'duplicate');
    const labelled = await call('issueAddLabel', 2, { labels: [label.id] });
    const closed = await call('issueEditIssue', 2, { state: 'closed' });
    const branch = freshName('fix');
    const branched = await call('repoCreateBranch', { new_branch_name: branch });
    const committed = await call('repoCreateFile', 'timeouts.ini', {
      branch,
      content: btoa('checkout = 30\n'),
      message: worded(
        'Raise the checkout timeout',
        'Give checkout more time',
        'Wait longer at checkout',
        'Set a limit of 30 s',
      ),
    });
    const after = await inAnyOrder({
      comments: () => call('issueGetComments', 2),
      comment: () => call('issueGetComment', comment.id),
      second: () => call('issueGetIssue', 2),
      branch: () => call('repoGetBranch', branch),
      commit: () => call('repoGetSingleCommit', committed.commit.sha),
      file: () => call('repoGetContents', 'timeouts.ini', { ref: branch }),
    });
    return { before, comment, labelled, closed, branched, committed, after };
  },
  wrongId: () => call('issueGetIssue', 3),
  remove: () => call('repoDelete'),
});

// Several launches as one. The work-groups of its members follow each other, and those of a member wait until all
// before them have finished. Work-groups start in the order of their numbers, so none waits for one that cannot start.
// Members with the same text share one call of it.
//
// MEMBER          the member that this work-group belongs to
// FIRST           its first work-group; FIRST_BEFORE is that of the member before it, which may have none
// `finished`      counts work-groups, and wraps to zero at the last of GROUPS. Those of the last member count at once.
//: routine
#ifndef HAS_$NAME
#define HAS_$NAME
__attribute__((always_inline)) static void prefetch_$NAME($PARAMETERS, const uint launched_group) {
  $opening;
  $prefetches;
}
__attribute__((always_inline)) static void $NAME($PARAMETERS, const uint launched_group, __local uint* memory) {
  $arrays;
  $opening;
  $body;
}
#endif
//: kernel
const uint start0 = 0;
$later_starts;
const uint member = $MEMBER;
const uint first = $FIRST;
$prefetch_calls;
if (member > 0 && get_local_id(0) == 0) {
  // Each acquiring read empties the compute unit's cache, so they wait until the member before begins to finish.
  const uint begun = min(($FIRST_BEFORE) + 1u, first);
  while (PEEK(finished) < begun) PAUSE;
  while (ACQUIRE(finished) < first) PAUSE;
  if (member == $LAST_MEMBER) COUNT(finished, $GROUPS);
}
barrier(CLK_GLOBAL_MEM_FENCE);
$calls;
{}
if (member < $LAST_MEMBER) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) RELEASE_AND_COUNT(finished, $GROUPS);
}
//: prefetch_call
if ($IS_CALLED) {
#if $HAS_SPARE_ITEMS
  // PTX's barriers leave out the subgroups that have ended.
  if (get_local_id(0) >= $GROUP_SIZE) return;
#endif
  prefetch_$NAME($ARGUMENTS, launched_group - first);
}
//: call
if ($IS_CALLED) {
  $NAME($ARGUMENTS, launched_group - first, memory);
  END_TASK;
} OR_ELSE

// The hosts' own deferred tools, which compete with a server's: the words that found each in the real program, in
// alphabetical order. Of their descriptions, only words that are common in English or in other tools' text are kept.

/** A row is a name, the words that score as a hint, and those that score as a description. */
export const CLAUDE_CODE_DEFERRED: string[][] = rows(`
CronCreate | a one or prompt recurring schedule shot | a about across actual after allows an and api approximate are
  around as asks at auto automatically avoid back be behavior bigger both bounds by can can't catch changes check
  clearly clock closed code command conversion coordinating cron day days default delete deleted deploy die disk do
  doing don don't doubt each early even events every exact exits explicitly expression false few field file final
  fire fixed for from future gets give gives gone half happen hour hourly id if in instant instead intervals is it
  its job jobs json keep land landing last late launch lifetime limit live lives local log marks max me means
  meeting mid min minute minutes missed moment monitor month morning most n names needed next no not note nothing
  notice of off offset on once one only or organization output pass past per period permanently pick picking pin
  planet polls process prompt query re recurring remind reminders repl request requests restarts result resume
  returns round run runs runtime s same saved says schedule scheduler schedules scheduling session set sharp shifts
  shot should signed smoke so something specific standard stay stays still streams surfaced survive survives t task
  tasks tell test that the their then they this time timezone to today tomorrow tool top true up use user user's
  uses values wall was watch watching week were whatever when which while who will with won won't write written x y
  you
CronDelete | a cancel cron job scheduled | a cancel cron from in it job jobs json memory only or previously removes
  scheduled session store the with
CronList | active cron jobs list | all and both cron jobs json list only scheduled session via
EnterWorktree | an and create git into isolated it switch worktree | a action add affects after agent agents allowed
  already also an and another appear are asks at base be behavior both branch branches bug by cases commands
  configured create created creates creating current default delegates different direct directly directory disk e
  e.g either enter entered entering entry exclusive existing exists exit explicit explicitly feature first fix for
  fresh from further g generated git governed have head hooks if in inside instead instructed instructions into is
  isolated issue it json just keep launch leave left list local longer md memory mentioned mid multi must mutually
  name neither never new no nor normal not of on one only optional or origin original outside owns parameters parent
  pass path paths pinned previous previously project prompted provided random re ref registered rejected remove repo
  repository requested requirements return s same says session setting settings start still switch switches
  switching target task that the this time to tool tracked under unless use user via visited was way when whose will
  with work workflow working works workspace worktree you your
ExitWorktree | a and directory exit original return session the to worktree | a action active add again also an and
  are ask asks attached back be before behavior branch by caches call called can changes clean clears come commits
  confirm could create created default delete deleted dependent directory disk do done end error even exit exited
  explicitly false files filesystem for fresh from git go has hook if in invoking is it its keep killed later leave
  left listing made manually may memory name never no not on once only op operates optional or original otherwise
  outside parameters plans preserve previous prompt re reflects remove reports required restores result return
  returned returns running s says scope sections session set so state stopping system takes task that the then there
  this to too tool touch true unless use user wait wants was when where while will with work working worktree you
  you're
Monitor | a an as command each eye keep line live log monitor notification on or process stdout stream watch
  websocket | a about act after all alternation an and answer any anything anyway api apis app appears are arm armed
  arming arrive as ask assert at automatically avoids background batched be become becomes before better binary body
  break bucket buffer buffered buffering build but by bytes cancel cancelled cannot care change chat check checking
  checks ci close code com comm command comment comments completes completion condition confidently contains
  continue conversation count coverage covering crash crashed cur curl d date default delivers deploy description
  dev dir directly do does don don't done dt e e.g each early echo effect emit emits end ends enumerate environment
  error errors even event events eventually every exactly example existing exists exit exits extra f failed failure
  failures feed file filter filtered finishes fired fix flush for format frame frames from g get github goes good
  groups h handle hang hangs happens happy has head how hung identical if in incoming instead intervals into is
  issues it its job js json just keep kill killed known lands last limiting limits line lines listener local log
  login logs long long-running looks loop loops m many marker match matches matching maximum me means merge message
  minutes missing monitor monitoring monitors most must my n name narrow natural naturally need needs never new news
  no node noise non not note nothing notice notification notifications now of on one only open or outcome output
  over own owner passed path pending per pick pipe pipeline poll polling pr prefer prev process produce progress
  pushes py python q quality question quiet rate rather raw re reach read ready receives redirected remote replies
  repo reported repos request restart result right run running runs s same schedule script seconds selective server
  set shell should shouldn signals signatures since single sit sleep so socket some sort source specific stage start
  state status stay stays stdout step still stop stopped stream streams subscribe success surfaced sz t tail tails
  tell terminal text than that the their then they this through time timeout to too tools train transform trigger
  true u unexpected until url use user v var via volume waiting was watch watched watching websocket what when where
  while will with within working would write writer wrong ws x y you you're your
NotebookEdit | cells edit ipynb jupyter notebook | a absolute add after an and at attribute be before beginning cell
  cell_id conversation defaults delete deletes editing fail file for given id if in insert inserting inserts ipynb
  is it jupyter must new notebook of omitted on or otherwise output path read remove replace replaces required s
  shown single the this to tool usage use when will with you
SendMessage | agent messages send teammates to | a action address after agent agents agreement ai alive all already
  also always an and another answer answered any append approval are arrives as ask asks assign at attaches
  attribute automatically back background bare be between block blocked busy by bypasses call can cannot case check
  checked cloud code communicate completes content control conversation copy costs could cross decision deliver
  delivered delivers delivery denied desktop did different directly discover do doing don don't done ended enough
  error every exactly exception exits expect file finishes follow followed follows for format from goes happens has
  have hear holds id if in include incoming input instead instructions is it it's its itself json just keep latest
  leads let lifetime link list listed listing literally live local looked loop machine main matches may means
  message messages mode must name names never newer next no none not nothing notice now of omit on one only opt or
  original other out output over own page parent pass path peer per perform permission plain plus poll prefix
  process pure quote raw reach reached read reads receive receiver ref refer rely remote reply reports requests
  researcher resolve resource result resumes right round route row rows running s same say says send server session
  sessions settings shot shown shows signals so spawn specifically start still subscribe subscription successful
  summary t take targets task teammates tells tests text than that the their them there this to took tool travel
  treat true two typed under unless up use user user's visible was way what when whether which will wins with within
  work worker working would you your yours
TaskStop | a background kill running task | a agent an as background bare by failure id identifying its long
  long-running name need or parameter pass returns running spawned status stop stops success takes task task_id team
  terminate that the this to tool use when with you
WebFetch | a and content extract fetch from url | a about access after ai an analyze and any api are as
  authenticated automatically available be before cache check cleaning cli content converts curl describe different
  docs does dot e e.g entries extract fail fast faster fetch fetches fewer files for format formed from fully g
  github google have host html http https if important in includes inform information input instead is issue it
  large local look make may mcp minutes model modify must need new not notes of one only or other page points pr
  prefer private processes prompt provide provided provides read read-only redirect redirects repeatedly request
  response responses restrictions results retrieve returns s same self server service should small so special
  specified supported takes that the then this to tool url urls usage use using valid very via view want web what
  when will with without you
WebSearch | current for information search the web | a after all allows and answer answering api are as asks at
  automatically available below beyond block blocks call com conversation correct critical current data date docs
  documentation domain end events example filtering follow for format from here https if important in include
  including inform information is knowledge last latest links list month must never not notes of only or performed
  provided provides queries question react recent relevant requirement response responses result results returns s
  search searches searching section single skip source sources specific supported the this title to tool up
  up-to-date url urls us usage use user user's web websites when with within year you your`);

/** Never ranked, but a query that is just one of these names finds it and nothing else. */
export const CLAUDE_CODE_LOADED: string[] =
  "Agent Bash Edit ListAgents Read ReportFindings ScheduleWakeup Skill ToolSearch Workflow Write".split(" ");

/** A row is a name, the number of terms in the tool's text, and stems. `goal*3` is there three times. */
export const CODEX_TOOLS: string[][] = rows(`
close_agent | 9 | agent close close_ag shutdown status stop subag target thread
create_goal | 58 | activ budget*2 complet concret creat*2 current develop exist*2 explicit*3 fail goal*10 infer
  instruct namespac new*2 object*2 omit ordinari posit replac request*3 requir set start*2 status system task
  token*2 tool unless use user
get_goal | 21 | budget*2 current get*2 goal*4 includ namespac remain status thread time token*2 tool usag
request_user_input | 88 | 1*2 12 2 3*2 5 add answer ask automat avail choic client descript exceed exclus explain
  face fewer first form free header*2 id identifi impact includ input*2 label*4 list map mode mutual one*2 option*4
  plan prefer prompt provid put question*5 recommend*2 request*2 respons select sentenc*2 short*3 show shown*2 singl
  stabl three tool ui user*6 wait word
resume_agent | 9 | agent close id reopen resum resume_ag subag target thread
send_input | 11 | agent exist follow interrupt messag queue redirect send send_input subag target
spawn_agent | 16 | agent*2 app deleg*2 explor fork model parallel reason spawn spawn_ag sub subag work worker
update_goal | 195 | achiev*3 activ actual agent*2 ask audit*2 automat benefit block*14 budget*4 cannot*2 chang*2
  complet*4 condit*3 consecut*3 continu control count exist explicit*2 extern final fresh*2 goal*15 hard initi input
  keep later least*3 leav limit*3 make mark*3 mere*2 namespac near never object*2 origin paus*4 previous*2 progress
  remain*2 repeat*2 report*3 request*3 requir*4 result resum*7 return run*2 set*7 slow start state status*9 still
  stop*2 system take three*3 threshold token tool*3 treat trigger turn*4 updat*2 usag*2 use*2 user*7 without work*5
  would
wait_agent | 10 | agent complet final result status subag target timeout wait wait_ag`);

function rows(table: string): string[][] {
  return table
    .trim()
    .split(/\n(?! )/)
    .map((row) => row.split(/\s+\|\s+/));
}

#!/usr/bin/env escript
%% The `call` workloads in Erlang. It takes the threads, the pairs and each pair's calls, and prints the calls a second.
-module(calls).
-mode(compile).
-export([main/1, init/1, handle_call/3]).

main(Arguments) ->
    [Threads, Pairs, Calls] = [list_to_integer(Argument) || Argument <- Arguments],
    erlang:system_flag(schedulers_online, min(Threads, erlang:system_info(schedulers))),
    Peers = [element(2, {ok, _} = gen_server:start(?MODULE, none, [])) || _ <- lists:seq(1, Pairs)],
    {Microseconds, _} = timer:tc(fun() ->
        Callers = [spawn_monitor(fun() -> drive(Peer, Calls) end) || Peer <- Peers],
        [receive {'DOWN', Monitor, _, _, Reason} -> normal = Reason end || {_, Monitor} <- Callers]
    end),
    io:format("~f~n", [Pairs * Calls * 1.0e6 / Microseconds]).

drive(_, 0) -> ok;
drive(Peer, Left) ->
    Left = gen_server:call(Peer, {echo, Left}),
    drive(Peer, Left - 1).

init(State) -> {ok, State}.

handle_call({echo, Value}, _, State) -> {reply, Value, State}.

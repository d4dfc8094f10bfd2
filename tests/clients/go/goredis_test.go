package clienttests

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// inBothProtocols runs a test on the server that the pytest driver started, emptied each time.
func inBothProtocols(t *testing.T, test func(*testing.T, *redis.Client)) {
	for _, protocol := range []int{2, 3} {
		t.Run(fmt.Sprint("RESP", protocol), func(t *testing.T) {
			options := redis.Options{Addr: "127.0.0.1:" + os.Getenv("SERVER_PORTS")}
			if protocol == 2 {
				options.Protocol = 2
			}
			db := redis.NewClient(&options)
			defer db.Close()
			expect(t, db.FlushAll(t.Context()), "OK")
			info, err := db.ClientInfo(t.Context()).Result()
			if err != nil || info.Resp != protocol {
				t.Fatalf("CLIENT INFO gave %+v, %v", info, err)
			}
			test(t, db)
		})
	}
}

func expect[T any](t *testing.T, command interface{ Result() (T, error) }, want T) {
	t.Helper()
	if got, err := command.Result(); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%v: got %#v, %v; want %#v", command, got, err, want)
	}
}

func TestDecodesEachKindOfReply(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, db *redis.Client) {
		ctx := t.Context()
		scored := redis.Z{Member: "a", Score: 1.5}
		expect(t, db.HSet(ctx, "hash", "name", "红鸢"), 1)
		expect(t, db.SAdd(ctx, "set", "a"), 1)
		expect(t, db.ZAdd(ctx, "scores", scored), 1)

		expect(t, db.HGetAll(ctx, "hash"), map[string]string{"name": "红鸢"})
		expect(t, db.SMembers(ctx, "set"), []string{"a"})
		expect(t, db.ZRangeWithScores(ctx, "scores", 0, -1), []redis.Z{scored})
		if err := db.Get(ctx, "absent").Err(); !errors.Is(err, redis.Nil) {
			t.Errorf("an absent key gave %v", err)
		}
		if err := db.Incr(ctx, "hash").Err(); !redis.HasErrorPrefix(err, "WRONGTYPE") {
			t.Errorf("INCR of a hash gave %v", err)
		}
	})
}

func TestParsesTheCommandTable(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, db *redis.Client) {
		commands, err := db.Command(t.Context()).Result()
		if err != nil || !commands["get"].ReadOnly || commands["set"].ReadOnly {
			t.Fatalf("got %+v and %+v, %v", commands["get"], commands["set"], err)
		}
	})
}

func TestScanFindsWhatAPipelineWrote(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, db *redis.Client) {
		ctx := t.Context()
		pipeline := db.Pipeline()
		for n := range 2000 {
			pipeline.Set(ctx, strconv.Itoa(n), n, time.Minute)
		}
		if _, err := pipeline.Exec(ctx); err != nil {
			t.Fatal(err)
		}

		seen := map[string]bool{}
		keys := db.Scan(ctx, 0, "*", 0).Iterator()
		for keys.Next(ctx) {
			seen[keys.Val()] = true
		}
		if keys.Err() != nil || len(seen) != 2000 {
			t.Fatalf("saw %d keys, %v", len(seen), keys.Err())
		}
	})
}

func TestWatchedTransactionsLoseNoUpdate(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, db *redis.Client) {
		ctx := t.Context()
		const writers = 50
		expect(t, db.Set(ctx, "count", 0, 0), "OK")
		increment := func(tx *redis.Tx) error {
			before, err := tx.Get(ctx, "count").Int()
			if err != nil {
				return err
			}
			transaction := tx.TxPipeline()
			transaction.Set(ctx, "count", before+1, 0)
			_, err = transaction.Exec(ctx)
			return err
		}

		var crowd sync.WaitGroup
		for range writers {
			crowd.Go(func() {
				// Each other writer can spoil only one attempt.
				for range writers {
					if !errors.Is(db.Watch(ctx, increment, "count"), redis.TxFailedErr) {
						return
					}
				}
			})
		}
		crowd.Wait()
		expect(t, db.Get(ctx, "count"), strconv.Itoa(writers))
	})
}

func TestScriptIsSentWhenTheServerLacksIt(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, db *redis.Client) {
		ctx := t.Context()
		bump := redis.NewScript("return redis.call('INCR', KEYS[1])")
		expect(t, db.ScriptFlush(ctx), "OK")

		expect[any](t, bump.Run(ctx, db, []string{"count"}), int64(1))
		expect[any](t, bump.EvalSha(ctx, db, []string{"count"}), int64(2))
	})
}

func TestSubscriberHearsAChannel(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, db *redis.Client) {
		ctx := t.Context()
		channel := t.Name()
		subscriber := db.Subscribe(ctx, channel)
		defer subscriber.Close()
		if _, err := subscriber.Receive(ctx); err != nil {
			t.Fatal(err)
		}

		expect(t, db.Publish(ctx, channel, "rain"), 1)
		if message := <-subscriber.Channel(); message.Payload != "rain" {
			t.Fatalf("heard %v", message)
		}
	})
}

func TestGroupReadsAndAcknowledges(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, db *redis.Client) {
		ctx := t.Context()
		entry := redis.XMessage{ID: "1-1", Values: map[string]any{"level": "info"}}
		expect(t, db.XGroupCreateMkStream(ctx, "log", "readers", "$"), "OK")
		expect(t, db.XAdd(ctx, &redis.XAddArgs{Stream: "log", ID: entry.ID, Values: entry.Values}), entry.ID)

		unread := redis.XReadGroupArgs{Group: "readers", Consumer: "one", Streams: []string{"log", ">"}}
		expect(t, db.XReadGroup(ctx, &unread), []redis.XStream{{Stream: "log", Messages: []redis.XMessage{entry}}})
		if info, err := db.XInfoStream(ctx, "log").Result(); err != nil || info.Groups != 1 {
			t.Fatalf("XINFO STREAM gave %+v, %v", info, err)
		}
		expect(t, db.XAck(ctx, "log", "readers", entry.ID), 1)
	})
}

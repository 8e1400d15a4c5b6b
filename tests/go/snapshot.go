// Writes a file like an etcd snapshot of a given size, for the benchmark: a bbolt database and its SHA-256.
// A running etcd would need three times the space. Usage: snapshot FILE TOKEN MIB
package main

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"

	bolt "go.etcd.io/bbolt"
)

const (
	valueSize = 16000
	batchSize = 100
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// put stores a record under its revision. The record begins with its key, as protobuf's field 1.
func put(bucket *bolt.Bucket, key string, value []byte) {
	number, err := bucket.NextSequence()
	must(err)
	revision := make([]byte, 17)
	binary.BigEndian.PutUint64(revision, number)
	revision[8] = '_'
	record := append([]byte{0x0A, byte(len(key))}, key...)
	must(bucket.Put(revision, append(record, value...)))
}

func writeDatabase(path string, token string, size int64) {
	database, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true, NoGrowSync: true})
	must(err)
	value := make([]byte, valueSize)
	_, err = rand.Read(value)
	must(err)
	hash := sha256.Sum256([]byte(token))
	for written := int64(0); written < size; {
		must(database.Update(func(tx *bolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("key"))
			must(err)
			// etcd fills its pages as far as this.
			bucket.FillPercent = 0.9
			if written == 0 {
				// The backup reads this record's value, which is protobuf's field 5.
				put(bucket, fmt.Sprintf("/bootstrap/%x", hash[:6]), []byte("\x2A\x04none"))
			}
			for index := 0; index < batchSize; index++ {
				put(bucket, fmt.Sprintf("/registry/%d/%d", written, index), value)
			}
			written = tx.Size()
			return nil
		}))
	}
	must(database.Close())
}

func main() {
	path := os.Args[1]
	mib, err := strconv.ParseInt(os.Args[3], 10, 64)
	must(err)
	writeDatabase(path, os.Args[2], mib<<20)
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(err)
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	must(err)
	_, err = file.Write(hash.Sum(nil))
	must(err)
	must(file.Close())
}
